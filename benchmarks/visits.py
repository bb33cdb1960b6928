"""Joint space and its change: normal widths, the phantom, repeat visits and the guards."""

import csv
from collections import defaultdict
from itertools import combinations, pairwise

import numpy as np
from harness import data_folder, table

import osteoline
from osteoline.io.analysis_file import SUFFIX, read_case
from osteoline.io.model.folder import load_model
from osteoline.training.trials.revisits import retaken, with_joint_moved

ANATOMY = load_model().anatomy
PUBLISHED = {"MCP": "1.6 to 1.7", "PIP": "0.9 to 1.0"}


def started(path):
    film, start = read_case(path)
    return film, osteoline.analyze(film, start=start)


def again(film, analysis):
    return film, osteoline.analyze(film, start=analysis)


def analyzed(film):
    return film, osteoline.analyze(film)


def repeat_visits(data, split="test"):
    """Each joint's analyzed visits, and the joints that both model gradings call clean."""
    series = defaultdict(list)
    for path in sorted((data / "mcp_joints" / split).glob(f"*{SUFFIX}")):
        series[path.name[:5]].append(path)
    with (data / "mcp_joints" / "model_grades.csv").open() as file:
        grades = list(csv.DictReader(file))
    clean = {row["id"][:5] for row in grades if row["grade_pass1"] == row["grade_pass2"] == "0"}
    return {key: list(map(started, paths)) for key, paths in series.items() if paths[1:]}, clean


def joint_name(case):
    return next(name for name in case[1].parts[0].landmarks if name.startswith("MCP"))


def joint_change(first, second):
    return osteoline.compare(first, second).parts[0].joints[joint_name(first)]


def numbers(values):
    return np.array(list(values), float)


def rms(values):
    return float(np.sqrt(np.nanmean(np.square(values))))


def share(flags):
    flags = list(flags)
    return f"{sum(flags)} of {len(flags)} ({np.mean(flags):.1%})"


def widths(hands):
    groups = defaultdict(list)
    for _, analysis in hands:
        for name, joint in analysis.parts[0].joints.items():
            groups["Thumb" if name.endswith("1") else name[:3]].append(joint)
            groups["All"].append(joint)
    rows = []
    for group in ("MCP", "PIP", "DIP", "Thumb", "All"):
        means = numbers(joint.space_mm for joint in groups[group])
        low, median, high = np.nanpercentile(means, [25, 50, 75])
        least = np.nanmedian(numbers(joint.space.min_mm for joint in groups[group]))
        figures = [f"{median:.2f} ({low:.2f} to {high:.2f})", f"{least:.2f}"]
        rows.append([group, share(~np.isnan(means)), *figures, PUBLISHED.get(group, "")])
    headings = ["Joints", "Measured", "Mean width, mm", "Least width, mm", "Published, mm"]
    table("Joint space in adults", headings, rows)


def phantom(data):
    rows = []
    for medium in ("air", "water"):
        folder = data / "joint_space_phantom"
        cases = [started(folder / f"{medium}_{setting}{SUFFIX}") for setting in (120, 170)]
        joints = [analysis.parts[0].joints["MCP3"] for _, analysis in cases]
        both = [f"{joint.space_mm:.2f} ({joint.space.min_mm:.2f})" for joint in joints]
        rows.append([medium, joint_change(*cases).space_change_mm, *both])
    headings = ["In", "Change, mm", "Mean (least) width at 1.20 mm", "At 1.70 mm"]
    table("The phantom's step of 0.50 mm", headings, rows)


def repeatability(series, clean):
    changes, differences, loops = {}, {}, []
    for key, visits in series.items():
        for a, b in combinations(range(len(visits)), 2):
            changes[key, a, b] = joint = joint_change(visits[a], visits[b])
            differences[key, a, b] = np.diff(numbers(joint.space_mm))[0]
        for a, b, c in combinations(range(len(visits)), 3):
            sides = numbers(
                changes[key, *pair].space_change_mm for pair in ((a, b), (b, c), (a, c))
            )
            loops.append(sides @ (1, 1, -1) / np.sqrt(3))
    values = numbers(joint.space_change_mm for joint in changes.values())
    is_clean = np.array([key in clean for key, _, _ in changes])
    measured = [j for (key, _, _), j in changes.items() if key in clean and j.detected is not None]

    def smallest(values):
        return 1.96 * 1.4826 * float(np.nanmedian(np.abs(values - np.nanmedian(values))))

    rows = [
        ["Triples measured", share(~np.isnan(loops)), "90%"],
        ["Pairs measured", share(~np.isnan(values)), ""],
        ["Loop error, mm", rms(loops), "0.025"],
        ["SD of all changes, mm", float(np.nanstd(values)), ""],
        ["Smallest detectable change, mm", smallest(values[is_clean]), "0.15"],
        ["The same by subtracting widths", smallest(numbers(differences.values())[is_clean]), ""],
        [
            "Median of the joints' own limits, mm",
            float(np.median([j.smallest_detectable_mm for j in measured])),
            "",
        ],
        ["Clean pairs beyond their own limit", share(joint.detected for joint in measured), ""],
    ]
    table("Repeat visits", ["Figure", "Measured", "Target"], rows)


def planted(series, hands, rng):
    def error(first, second, name, **retake):
        """What narrowing the second visit adds to the measured change, less the truth."""
        if second[1].parts[0].joints[name].space_mm in (None, 0):
            return np.nan
        millimetres = rng.uniform(0.01, second[1].image.spacing_mm[0])
        film = with_joint_moved(*second, name, ANATOMY, millimetres)
        later = again(retaken(film, rng, **retake), second[1])
        visits = (later,) if first is second else (later, second)
        changes = [osteoline.compare(first, one).parts[0].joints[name] for one in visits]
        values = numbers(joint.space_change_mm for joint in changes)
        return values[0] - values[1:].sum() + millimetres

    crops = list(series.values())
    errors = {
        "MCP crops, against the same film": [error(v[0], v[0], joint_name(v[0])) for v in crops],
        "The same, with other exposure and noise": [
            error(v[0], v[0], joint_name(v[0]), gamma=0.7, noise=0.01) for v in crops
        ],
        "MCP crops, added to a real second visit": [
            error(v[0], v[1], joint_name(v[0])) for v in crops
        ],
        "Any joint of a whole hand, against the same film": [
            error(hand, hand, name) for hand, name in zip(hands, ANATOMY.joints, strict=False)
        ],
    }
    rows = [
        [name, share(~np.isnan(values)), f"{rms(values):.4f}"] for name, values in errors.items()
    ]
    table("Planted narrowing", ["Planted in", "Measured", "RMS error, mm"], rows)


def false_change(hands, rng):
    def spread(film, analysis):
        for name, degrees in (("MCP2", 8), ("MCP3", -4), ("MCP5", -8)):
            film = with_joint_moved(film, analysis, name, ANATOMY, spread_degrees=degrees)
        return film

    alterations = {
        "Pixels 1.4 times as large": lambda film, _: retaken(film, rng, zoom=0.7),
        "Gamma 0.6, noise 1%": lambda film, _: retaken(film, rng, gamma=0.6, noise=0.01),
        "Gamma 1.6, blur 1 pixel": lambda film, _: retaken(film, rng, gamma=1.6, blur_pixels=1),
        "Mirrored and turned": lambda film, _: osteoline.Radiograph(film.pixels.T),
        "Three MCP joints spread by 4 to 8 degrees": spread,
    }
    rows = []
    for title, alter in alterations.items():
        parts = [osteoline.compare(hand, analyzed(alter(*hand))).parts[0] for hand in hands]
        joints = [joint for part in parts for joint in part.joints.values()]
        values = numbers(joint.space_change_mm for joint in joints)
        detected = sum(bool(joint.detected) for joint in joints)
        marked = sum(joint.erosion_status not in (None, "unchanged") for joint in joints)
        rows.append([title, share(~np.isnan(values)), rms(values), detected, marked])
    headings = ["Second visit", "Measured", "RMS change, mm", "Detected", "Erosions changed"]
    table("No true change", headings, rows)


def identity(data, series, hands):
    def silent(first, second):
        joints = osteoline.compare(first, second).parts[0].joints.values()
        return all(joint.space_change_mm is None for joint in joints)

    by_name = defaultdict(list)
    for visits in series.values():
        by_name[joint_name(visits[0])].append(visits[0])
    own = []
    for path in sorted((data / "hands" / "ra").glob("both_*")):
        film, analysis = analyzed(osteoline.read(path))
        own.append([(film, analysis.model_copy(update={"parts": [p]})) for p in analysis.parts])
    pairs = {
        "Two adults' hands": pairwise(hands),
        "One patient's two hands": own,
        "Two MCP crops of the same ray": [
            pair for crops in by_name.values() for pair in pairwise(crops)
        ],
    }
    rows = [[title, share(silent(*pair) for pair in cases)] for title, cases in pairs.items()]
    table("Different bones", ["Pair", "Given no number"], rows)


if __name__ == "__main__":
    data, rng = data_folder(__doc__), np.random.default_rng(0)
    hands = [
        analyzed(osteoline.read(path)) for path in sorted((data / "hands" / "adult").iterdir())
    ]
    series, clean = repeat_visits(data)
    widths(hands)
    phantom(data)
    repeatability(series, clean)
    planted(series, hands, rng)
    false_change(hands[::4], rng)
    identity(data, series, hands)
