import pytest

from tests.table_io.test_reading import extract_values, read_content


@pytest.mark.parametrize(
    ("encoding", "name", "cell"),
    [
        ("cp1252", "região", "Guimarães"),
        ("cp1250", "miasto", "Łódź Śródmieście"),
        ("cp1251", "город", "Москва"),
        ("utf-16-le", "ville", "Genève"),
    ],
)
def test_detected_encoding_decodes_non_ascii_text(encoding, name, cell):
    assert extract_values(read_content(f"{name};y\n{cell};1\nBern;2\n".encode(encoding)))[name] == [
        cell,
        "Bern",
    ]


@pytest.mark.parametrize("cell", ["Logroño y Cádiz", "München", "café crème", "from €5", "from £3"])
def test_cp1252_is_detected_in_mostly_ascii_text(cell):
    text = "town,kind,y\n" + f"Leeds,flat,{cell}\nYork,house,other\n" * 20
    assert extract_values(read_content(text.encode("cp1252")))["y"][0] == cell


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1252", "£150"), ("cp1252", "Tromsø"), ("cp1254", "Muğla"), ("gbk", "密度")]
)
def test_encoding_override_decodes_file_too_short_for_detection(encoding, word):
    content = f"a,y\n{word},1\nBern,2\nRome,3\n".encode(encoding)
    assert "set the encoding" in read_content(content).notes[0]
    assert extract_values(read_content(content, encoding=encoding))["a"][0] == word
