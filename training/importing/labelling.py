"""Gathers what folders and tables say of each photo, and notices where they disagree."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from solewatch.analysis.grading import WORST_GRADE
from training.dataset import Shows
from training.importing import table, words
from training.importing.files import File, Finder

_GRADE_FOLDERS = {*map(str, range(WORST_GRADE + 1)), "i", "ii", "iii", "iv", "v"}


@dataclass
class Labels:
    """Each value that was given for a photo, with where it was given."""

    grades: dict[int, str] = field(default_factory=dict)
    shows: dict[Shows, str] = field(default_factory=dict)
    patients: set[str] = field(default_factory=set)
    listed: bool = False
    faulty: bool = False

    def absorb(self, other: "Labels") -> None:
        self.grades = other.grades | self.grades
        self.shows = other.shows | self.shows
        self.patients |= other.patients
        self.listed |= other.listed
        self.faulty |= other.faulty

    def conflict(self) -> str | None:
        grades = [f"grade {grade} by {where}" for grade, where in sorted(self.grades.items())]
        shows = [f'"{shows}" by {where}' for shows, where in self.shows.items()]
        if len(grades) > 1 or len(shows) > 1:
            return ", but ".join(grades if len(grades) > 1 else shows)
        graded_wound = any(self.grades) and "no wound" in self.shows
        if graded_wound or (grades and "no skin" in self.shows):
            return ", but ".join(grades + shows)
        return None


@dataclass
class Report:
    labels: dict[File, Labels] = field(default_factory=lambda: defaultdict(Labels))
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def fault(self, where: object, cause: object, photos: Sequence[File] = ()) -> None:
        """`photos` are those whose labels it puts in doubt."""
        self.faults.append(f"{where}: {str(cause).rstrip('.')}.")
        for photo in photos:
            self.labels[photo].faulty = True

    def the_photo(self, where: object, found: list[File]) -> File | None:
        if len(found) == 1:
            return found[0]
        rivals = " or ".join(map(str, found))
        self.fault(where, f"It could be of {rivals}" if found else "No photo matches it", found)
        return None


def read_folders(photos: Sequence[File], report: Report) -> None:
    numbered = _numbered_folders(photos)
    for photo in photos:
        labels = report.labels[photo]
        for depth, folder in enumerate(photo.folders, start=1):
            where = f'the folder "{folder}"'
            if words.names_a_grade(folder) or numbered.get(photo.folders[:depth]):
                try:
                    labels.grades[words.grade_in(folder)] = where
                except ValueError as error:
                    report.fault(photo, f"The folder {error}", [photo])
            elif shows := words.shown_in(folder):
                labels.shows[shows] = where
            elif patient := words.patient_of_folder(folder):
                labels.patients.add(patient)
            elif _lies_among_patients(photo.folders[:depth]):
                labels.patients.add(words.patient_in(folder))
    for graded, verdict in ((True, "grades"), (False, "neither grades nor patients")):
        if names := sorted({path[-1] for path in numbered if numbered[path] == graded}):
            report.notes.append(f"Folders named {some(names)} are read as {verdict}.")


def read_table(file: File, finder: Finder, report: Report) -> None:
    try:
        sheet = table.read(file.path)
    except (ValueError, OSError) as error:
        report.fault(file, error)
        return
    columns = ", ".join(f'the {name} from "{heading}"' for name, heading in sheet.columns.items())
    report.notes.append(f"{file}: read {columns}.")
    for row in sheet.rows:
        where = f"{file}, row {row.number}"
        photo = report.the_photo(f'{where} ("{row.file}")', finder.of_cell(row.file, file))
        if not photo:
            continue
        labels = report.labels[photo]
        labels.listed = True
        if not words.is_blank(row.patient):
            labels.patients.add(words.patient_in(row.patient))
        try:
            if row.overlong:
                raise ValueError("It has more cells than the header")
            if not words.is_blank(row.grade):
                labels.grades[words.grade_in(row.grade)] = where
        except ValueError as error:
            report.fault(where, error, [photo])


def some(items: Sequence[object], most: int = 6) -> str:
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest


def _lies_among_patients(path: tuple[str, ...]) -> bool:
    return len(path) > 1 and words.holds_patients(path[-2]) and not words.is_nobodys(path[-1])


def _numbered_folders(photos: Sequence[File]) -> Mapping[tuple[str, ...], bool]:
    """Whether each folder named by a number alone is a grade, and no patient, visit or date."""

    def is_number(folder: str) -> bool:
        return folder.isdecimal() or words.plain(folder) in _GRADE_FOLDERS

    def is_label(folder: str) -> bool:
        return is_number(folder) or words.holds_patients(folder) or words.is_label(folder)

    siblings = defaultdict(set)
    for photo in photos:
        for depth, folder in enumerate(photo.folders):
            if is_number(folder) and not _lies_among_patients(photo.folders[: depth + 1]):
                siblings[photo.folders[:depth]].add(folder)
    return {
        (*parents, folder): _GRADE_FOLDERS.issuperset(map(words.plain, folders))
        and not any(map(is_label, parents[:1]))  # the source itself may have any other name
        and all(map(words.is_nobodys, parents[1:]))
        for parents, folders in siblings.items()
        for folder in folders
    }
