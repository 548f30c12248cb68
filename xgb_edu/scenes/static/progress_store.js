// A learner's progress in localStorage. docs/development.md specifies the stored format.

/**
 * @typedef {{ url: string, title: string }} SavedLocation
 * @typedef {{ version: number, visited: string[], solved: string[], last: SavedLocation | null }} Progress
 */

const PROGRESS_KEY = "xgb_edu.progress";
const PROGRESS_VERSION = 1;

/**
 * Returns the valid fields of `value`, with defaults for the others.
 * @param {Partial<Progress> | null} value
 * @returns {Progress}
 */
function normalizeProgress(value) {
  /** @param {unknown} list */
  const filterStrings = (list) => (Array.isArray(list) ? list.filter((id) => typeof id === "string") : []);
  const last = value?.last;
  return {
    version: PROGRESS_VERSION,
    visited: filterStrings(value?.visited),
    solved: filterStrings(value?.solved),
    last: typeof last?.url === "string" && typeof last.title === "string" ? last : null,
  };
}

// biome-ignore lint/correctness/noUnusedVariables: course.js uses it.
class ProgressStore {
  /** @type {Progress | null} Replaces localStorage if that is blocked, full or holds a newer version. */
  #fallback = null;

  /** Reads localStorage on every call, so that an update includes the changes of other tabs. */
  read() {
    if (this.#fallback) return this.#fallback;
    try {
      const stored = JSON.parse(localStorage.getItem(PROGRESS_KEY) ?? "null");
      if (!(stored?.version > PROGRESS_VERSION)) return normalizeProgress(stored);
      this.#fallback = normalizeProgress(null);
    } catch {
      // The storage is blocked, or its JSON is invalid and the next write replaces it.
    }
    return normalizeProgress(null);
  }

  /**
   * @param {string} sceneKey
   * @param {SavedLocation} last
   * @param {string} solvedProblemId Empty unless the scene shows a solved problem.
   */
  recordVisit(sceneKey, last, solvedProblemId) {
    const { visited, solved } = this.read();
    this.#write({
      version: PROGRESS_VERSION,
      visited: [...new Set(visited).add(sceneKey)],
      solved: solvedProblemId ? [...new Set(solved).add(solvedProblemId)] : solved,
      last,
    });
  }

  clear() {
    this.read(); // Detects a newer version.
    this.#write(null);
  }

  /** @param {Progress | null} progress */
  #write(progress) {
    try {
      if (this.#fallback) this.#fallback = normalizeProgress(progress);
      else if (progress) localStorage.setItem(PROGRESS_KEY, JSON.stringify(progress));
      else localStorage.removeItem(PROGRESS_KEY);
    } catch {
      this.#fallback = normalizeProgress(progress);
    }
  }
}
