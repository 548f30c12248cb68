import pytest

from tests.table_io.test_reading import extract_values, read_content

PETS = {"Pet Name": ["Rex", "Old Tom", "Bo"], "Age": [3, None, 11], "Food Eaten": [250, 90, 40.5]}
ALIGNED_FILES = {
    "left": "Pet Name  Age  Food Eaten\nRex       3    250\nOld Tom        90\nBo        11   40.5\n",
    "right": "Pet Name  Age  Food Eaten\n     Rex    3         250\n Old Tom               90\n      Bo   11        40.5\n",
    "narrow gaps": "Pet Name  Age Food Eaten\n     Rex    3        250\n Old Tom  NaN         90\n      Bo   11       40.5\n",
    "wide gaps only": "Pet Name  Age  Food Eaten\nRex  3  250\nOld Tom  ?   90\nBo  11  40.5\n",
}


@pytest.mark.parametrize("name", ALIGNED_FILES)
@pytest.mark.parametrize(
    "template", ["{}", "Pets that we fed in the first week\n\n{}", "{}\nSource: the keeper of the pets\n"]
)
def test_names_and_cells_keep_their_spaces(name, template):
    assert extract_values(read_content(template.format(ALIGNED_FILES[name]))) == PETS


def test_long_right_aligned_cell_is_not_split_into_row_name():
    text = "      Home Town  age\nSan Luis Obispo    3\n          Leeds   11\n       New York    5"
    assert extract_values(read_content(text)) == {
        "Home Town": ["San Luis Obispo", "Leeds", "New York"],
        "age": [3, 11, 5],
    }


def test_alignment_takes_precedence_over_equal_token_counts():
    table = read_content("Coat Type  Breed       Age\nshort      Great Dane  3\nlong       Shih Tzu    5")
    assert extract_values(table) == {
        "Coat Type": ["short", "long"],
        "Breed": ["Great Dane", "Shih Tzu"],
        "Age": [3, 5],
    }
    assert list(read_content("id pet  age\n10 Rex    3\n11 Tom    5").columns) == ["id", "pet", "age"]


def test_uneven_spaces_between_plain_words_are_all_separators():
    assert extract_values(read_content("a b  c\n1  2 3\n4 5 6")) == {"a": [1, 4], "b": [2, 5], "c": [3, 6]}


def test_header_longer_than_every_row_is_reported():
    with pytest.raises(ValueError, match="3 names, but no row has more than 2 cells"):
        read_content("Pet Age Food\n3 250\n5 90\n8 70")
    assert (
        "3 names, but no row has more than 2 cells" in read_content("age, years,food\n3,250\n5,90").notes[0]
    )
