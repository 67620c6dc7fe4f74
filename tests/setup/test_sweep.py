import subprocess
import sys


def test_the_speed_sweep_runs_every_part(pytestconfig):
    script = pytestconfig.rootpath / "benchmarks" / "sweep.py"
    done = subprocess.run([sys.executable, script, "--quick"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for through in ("Python", "command line", "window"):
        assert f"| Import CSV | {through} | " in done.stdout
        assert f"| Fill, `still` | {through} | " in done.stdout
    assert "| Interpolate a whole track | " in done.stdout
