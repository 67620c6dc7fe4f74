import subprocess
import sys


def test_a_short_spell_of_random_actions_finds_no_fault(pytestconfig):
    script = pytestconfig.rootpath / "benchmarks" / "random_actions.py"
    done = subprocess.run([sys.executable, script, "--actions", "300"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "300" in done.stdout
