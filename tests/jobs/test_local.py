import subprocess
import sys


def launch(*words):
    command = [sys.executable, "-m", "dbnivec.jobs.local", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True)


def test_kaldis_calling_form(tmp_path):
    words = ["echo", "job JOB $(date) `id`", "|", "tr", "j", "J"]
    assert launch("--mem", "4G", "JOB=1:3", tmp_path / "log/x.JOB.log", *words).returncode == 0
    command, start, output, end = (tmp_path / "log/x.3.log").read_text().splitlines()
    assert output == "Job 3 $(date) `id`"
    assert command.startswith("# echo")
    assert start.startswith("# Started")
    assert end.startswith("# Ended (code 0)")


def test_a_failed_job_fails_the_launch_and_shows_its_log(tmp_path):
    result = launch("JOB=1:3", tmp_path / "JOB.log", "sh", "-c", "echo last words; test JOB != 2")
    assert result.returncode == 1
    assert "1 of 3 jobs failed" in result.stderr
    assert "2.log ends" in result.stderr
    assert "\nlast words\n" in result.stderr


def test_jobs_may_not_share_a_log(tmp_path):
    assert "would share this log" in launch("JOB=1:2", tmp_path / "x.log", "true").stderr
