"""Real worker processes, and the real command, interrupted and killed."""

import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest
from cohorts import Errand, tables, wait_until, write_films

from osteoline.cli.main import main
from osteoline.cohort import pools

COMMAND = [sys.executable, "-c", "from osteoline.cli.main import main; raise SystemExit(main())"]


def outcomes(folder, names, workers):
    jobs = [Errand(name, folder / str(index)) for index, name in enumerate(names)]
    with closing(pools.Processes(workers)) as pool:
        return [outcome for _, outcome in sorted(pool.run(jobs))]


def test_a_death_or_a_fault_touches_only_its_own_job(tmp_path):
    found = outcomes(tmp_path, ["works", "dies", "dies once", "raises", "works"], workers=2)
    assert [one.status for one in found] == ["analyzed", "failed", "analyzed", "failed", "analyzed"]
    assert "worker died twice" in found[1].note
    assert "ZeroDivisionError" in found[3].note


def test_a_job_that_hangs_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(pools, "TIME_LIMIT_S", 1)
    [found] = outcomes(tmp_path, ["hangs"], workers=1)
    assert (found.status, found.note) == ("failed", "it twice took over 1 seconds")


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_after_ctrl_c_and_a_kill_a_rerun_gives_the_same_tables(tmp_path):
    write_films(tmp_path / "films", 5)
    arguments = ["analyze", str(tmp_path / "films"), "--workers", "1", "-o"]
    out = tmp_path / "out"

    def stopped(results, stop):
        process = subprocess.Popen(
            [*COMMAND, *arguments, out],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
        wait_until(lambda: len(list(out.glob("*.json"))) >= results)
        stop(process)
        # The pipes close only when the workers are gone too.
        errors = process.communicate(timeout=30)[1]
        return process.returncode, errors

    assert stopped(1, lambda process: os.killpg(process.pid, signal.SIGINT)) == (
        130,
        "osteoline: stopped; run the same command to continue\n",
    )
    assert stopped(3, subprocess.Popen.kill)[0] == -signal.SIGKILL
    assert not tables(out)
    assert main([*arguments, str(out)]) == 0
    assert main([*arguments[:2], "--workers", "0", "-o", str(tmp_path / "whole")]) == 0
    assert tables(out) == tables(tmp_path / "whole")
    assert not list(out.glob(".*"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_program_may_fork_after_it_has_analyzed_a_film():
    program = """
import multiprocessing, osteoline
from osteoline.io.radiographs.samples import SYNTHETIC_HAND
film = osteoline.read(SYNTHETIC_HAND)
def hands(_):
    return len(osteoline.locate_joints(film).parts)
hands(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(hands, [0]).get(60))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"
