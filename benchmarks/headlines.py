"""The README's figures, copied from the tables that the benchmarks wrote."""

from harness import read_table, write_table


def figure(title, column, *starts):
    """The number in the one row whose first cells are these."""
    [row] = [row for row in read_table(title) if tuple(row.values())[: len(starts)] == starts]
    return float(row[column].split("(")[-1].rstrip("%)"))


def write_headlines():
    landmarks = figure("Landmark error", "Mean mm", "`hand_landmarks`", "heatmap (default)")
    outlines = figure("Outline error", "Mean mm", "`mcp_joints/test`", "`learned` (default)")
    clean = figure("Erosions on real joints", "Marked", "`texture`", "Clean, every visit")
    small, large = (figure("Planted erosions", "Found", "Marginal bite", r) for r in ("1", "1.5"))
    change = figure("Repeat visits", "Measured", "Smallest detectable change, mm")
    femurs = figure("hip femurs", "Mean error, mm", "FEMUR")
    seconds = figure("Seconds for a film", "Whole", "`hand.dcm`, 5.1 MP")
    found = f"{small:.0f}% and {large:.0f}% of synthetic ones of 1 and 1.5 mm radius found"
    rows = [
        ["37 landmarks", f"Mean error {landmarks:.2f} mm"],
        ["Outlines at the MCP joints of RA patients", f"Mean error {outlines:.3f} mm"],
        ["Erosions", f"{clean:.0f}% of clean joints marked; {found}"],
        ["Change in joint space", f"Smallest detectable change {change:.2f} mm"],
        ["Femurs", f"{femurs:.3f} mm from BoneFinder's outlines"],
        ["A whole hand on two cores", f"{seconds:.2f} s"],
    ]
    write_table("Headlines", ["Task", "Result"], rows)
