// Ranks the entries of course/search_index.py. This runs in the browser because a static site has no server.

/**
 * @typedef {{ title: string, category: string, summary: string, url: string, keywords: string[], text: string }} SearchEntry
 * @typedef {{ word: string, stem: string }} Token
 */

const STOP_WORDS = new Set(
  "a an and are can do does for how i in is it mean of on or s the to vs what when which why with work".split(
    " ",
  ),
);
/** @type {Record<string, string>} */
const LETTER_NAMES = { α: "alpha", γ: "gamma", η: "eta", λ: "lambda", ω: "omega" };
const FIELD_WEIGHTS = { keywords: 8, title: 8, category: 3, summary: 3, text: 1 };
const PREFIX_FACTOR = 0.6; // The score of a partial match, relative to a whole one.
const PHRASE_WEIGHTS = { keywords: 60, title: 30 };

/**
 * Removes plural and verb endings, and converts British spelling.
 * @param {string} word
 */
function stemWord(word) {
  return word
    .replace(/^leaves$/, "leaf")
    .replace(/(?<=...)is(?=e|ation|ing)/, "iz")
    .replace(/(?<=..)ies$/, "y")
    .replace(/(?<=..[^s])s$/, "")
    .replace(/(?<=....)(?:ing|ed|e)$/, "")
    .replace(/([pt])\1$/, "$1");
}

/**
 * Returns the words of `text` without stop words, unless it has no others.
 * @param {string} text
 * @returns {Token[]}
 */
function tokenizeText(text) {
  const spelledText = text.toLowerCase().replace(/[αγηλω]/g, (letter) => ` ${LETTER_NAMES[letter]} `);
  const words = spelledText.match(/[\p{L}\p{N}]+/gu) ?? [];
  const contentWords = words.filter((word) => !STOP_WORDS.has(word));
  return (contentWords.length ? contentWords : words).map((word) => ({ word, stem: stemWord(word) }));
}

/**
 * Returns the score of the best match of `queryToken` among `tokens`.
 * @param {Token} queryToken
 * @param {Token[]} tokens
 */
function scoreToken(queryToken, tokens) {
  if (tokens.some(({ stem }) => stem === queryToken.stem)) return 1;
  return tokens.some(({ word }) => word.startsWith(queryToken.word)) ? PREFIX_FACTOR : 0;
}

/**
 * Returns 1 if `query` equals `phrase`, less if one of them contains the other, and otherwise 0.
 * @param {Token[]} query
 * @param {Token[]} phrase
 */
function scorePhrase(query, phrase) {
  // Within a longer query, a phrase must match in whole words.
  const scores =
    query.length > phrase.length
      ? phrase.map((token) => Number(query.some(({ stem }) => stem === token.stem)))
      : query.map((queryToken) => scoreToken(queryToken, phrase));
  if (!scores.every(Boolean)) return 0;
  return (scores.reduce((sum, score) => sum + score, 0) / Math.max(query.length, phrase.length)) ** 2;
}

// biome-ignore lint/correctness/noUnusedVariables: course.js uses it.
class SearchIndex {
  #documents;

  /** @param {SearchEntry[]} entries */
  constructor(entries) {
    this.#documents = entries.map((entry) => {
      /** @param {Partial<Record<keyof SearchEntry, number>>} weights */
      const tokenizeFields = (weights) =>
        Object.entries(weights).flatMap(([name, weight]) =>
          [entry[/** @type {keyof SearchEntry} */ (name)]]
            .flat()
            .map((text) => ({ weight, tokens: tokenizeText(text) })),
        );
      return { entry, fields: tokenizeFields(FIELD_WEIGHTS), phrases: tokenizeFields(PHRASE_WEIGHTS) };
    });
  }

  /**
   * Returns the entries that match all words of `text`, or a whole keyword or title within it, best first.
   * @param {string} text
   */
  findEntries(text) {
    const query = tokenizeText(text);
    if (!query.length) return [];
    const results = this.#documents.map(({ entry, fields, phrases }) => {
      const wordScores = query.map((queryToken) =>
        Math.max(...fields.map(({ weight, tokens }) => weight * scoreToken(queryToken, tokens))),
      );
      const phraseScore = Math.max(
        ...phrases.map(({ weight, tokens }) => weight * scorePhrase(query, tokens)),
      );
      const isMatch = phraseScore > 0 || wordScores.every(Boolean);
      return { entry, score: isMatch ? wordScores.reduce((sum, score) => sum + score, phraseScore) : 0 };
    });
    return results
      .filter(({ score }) => score > 0)
      .sort((first, second) => second.score - first.score)
      .map(({ entry }) => entry);
  }
}
