"""What the names that people give to files, folders and cells mean."""

import re
import unicodedata

from solewatch.analysis.grading import WORST_GRADE
from training.dataset import Shows

_PHOTO = r"(?:image|img|photo|picture|pic|original)s?"
_MASK = r"(?:mask|seg|segmentation|label|annotation|outline|gt|ground[ _-]?truth)s?"
_MASK_AFFIX = re.compile(rf"^{_MASK}[ _.-]+|(?:[ _.-]+|(?<=\d)){_MASK}$")
_PHOTO_AFFIX = re.compile(rf"^{_PHOTO}[ _.-]*(?=\d)|[ _.-]+{_PHOTO}$")
_ROMAN = ("0", "i", "ii", "iii", "iv", "v")
_SCALE = r"(?:(?:meggitt|wagner|grade|grado|grad|grau|class)[\s_:.-]*)"
# As in "2 - deep ulcer". "2 - 3" and "II (or III)" are no single grade.
_GLOSS = r"(?:\s*[-:(_]\s*(?!.*\b(?:i+|i?v|or)\b)[^\d?]{3,})"
_GRADE = re.compile(
    rf"{_SCALE}*(?:0?(\d)(?:[.,]0+)?|(i+|i?v))(?:\s*(?:wagner|ulcers?|{_PHOTO}|{_MASK})|{_GLOSS})?"
)
_IMPERSONAL = (
    rf"{_PHOTO}|{_MASK}|train(ing)?|val(id|idation)?|test(ing)?|data|(data)?set|all|by"
    r"|wagner|grade[sd]?|class(es)?|dfu|ulcers?|wounds?|foot|feet"
)
_BLANKS = ("", "-", "na", "n/a", "#n/a", "nan", "null", "unknown")
_SHOWS: dict[Shows, str] = {
    "no wound": r"no (wound|ulcer)s?|(healthy|intact)( skin| foot| feet)?",
    "no skin": r"no (skin|foot|feet)|not (a foot|feet)",
}


def plain(text: str) -> str:
    """Without the differences of case, accent coding and spacing that nobody means."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def is_blank(cell: str) -> bool:
    return plain(cell) in _BLANKS


def grade_in(text: str) -> int:
    """Raises `ValueError` unless the text is one grade, such as "2.0", "Grade 2" or "II"."""
    if found := _GRADE.fullmatch(plain(text)):
        digit, numeral = found.groups()
        if digit and int(digit) <= WORST_GRADE:
            return int(digit)
        if numeral in _ROMAN:
            return _ROMAN.index(numeral)
    raise ValueError(f'"{text.strip()}" is not one Wagner grade from 0 to {WORST_GRADE}')


def names_a_grade(folder: str) -> bool:
    """Whether it sets out to. "Grade 7" does, and "Wagner photos" and a bare "2" do not."""
    return bool(re.match(rf"{_SCALE}+(?:\d|(?:i+|i?v)(?![a-z]))", plain(folder)))


def shown_in(folder: str) -> Shows | None:
    name = " ".join(_tokens(folder))
    return next((shows for shows, words in _SHOWS.items() if re.fullmatch(words, name)), None)


def patient_in(cell: str) -> str:
    """One key for "Patient 007", "P7" and a spreadsheet's "7.0". To join too many leaks nothing."""
    tokens = _tokens(re.sub(r"[.,]0+$", "", cell.strip()))
    if len(tokens) > 1 and tokens[0] in ("patient", "subject", "pt", "p"):
        del tokens[0]
    return " ".join(token.lstrip("0") or "0" for token in tokens)


def patient_of_folder(folder: str) -> str | None:
    """Up to the first number, so that "Patient 7 visit 2" is patient 7."""
    found = re.match(r"(?:(?:patient|subject)(?!s)\D{0,4}|pt?[ _#-]*)\d+", plain(folder))
    return patient_in(found[0]) if found else None


def is_label(folder: str) -> bool:
    return names_a_grade(folder) or bool(patient_of_folder(folder))


def holds_patients(folder: str) -> bool:
    return bool(re.fullmatch(r"(all |by )?(patient|subject|participant|case)s?", plain(folder)))


def is_nobodys(folder: str) -> bool:
    """Whether it is named for what it holds, as "train_images" is, and not for a person."""
    return all(re.fullmatch(_IMPERSONAL, word) for word in _tokens(folder))


def holds_masks(folders: tuple[str, ...]) -> bool:
    """By the innermost folder that says. "photos and masks" holds both."""
    for name in (" ".join(_tokens(folder)) for folder in reversed(folders)):
        if re.search(rf"\b({_PHOTO}|with|and)\b", name):
            return False
        if re.search(rf"\b{_MASK}$", name):
            return True
    return False


def is_mask_name(stem: str) -> bool:
    return bool(_MASK_AFFIX.search(plain(stem)))


def without_mask_affix(stem: str) -> str:
    return _MASK_AFFIX.sub("", plain(stem))


def without_photo_affix(stem: str) -> str:
    return _PHOTO_AFFIX.sub("", plain(stem))


def place_of(folders: tuple[str, ...]) -> frozenset[str]:
    """What a photo's folders and its mask's have in common: "train_images" is "train"."""
    names = (
        " ".join(word for word in _tokens(folder) if not re.fullmatch(f"{_PHOTO}|{_MASK}", word))
        for folder in folders
    )
    return frozenset(filter(None, names))


def _tokens(text: str) -> list[str]:
    return re.findall(r"ground[ _-]?truth|[^\W\d_]+|\d+", plain(text))
