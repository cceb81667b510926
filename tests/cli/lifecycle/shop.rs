//! A small project with a fault to fix, whose tests need only a shell.

use serde_json::{Value, json};

use crate::world::{Run, World};

/// Runs each `tests/*.sh` and writes JUnit. One that exits 77, or that `pytest.ini` names, is skipped.
const RUNNER: &str = r#"echo >> "$HOME/runs"
failed=0
{
echo '<testsuite>'
for test in tests/*.sh; do
    if grep -qs "$test" pytest.ini; then continue; fi
    sh "$test"
    case $? in
        0) verdict= ;;
        77) verdict='<skipped/>' ;;
        *) verdict='<failure/>' failed=1 ;;
    esac
    echo "<testcase classname=\"$test\" name=\"all\">$verdict</testcase>"
done
echo '</testsuite>'
} > results.xml
exit $failed
"#;
pub const RATE_TEST: &str = "grep -qx 20 src/rate\n";

impl World {
    /// Its main branch has the lifecycle set up, with `settings` over the usual ones.
    pub(super) fn shop(settings: Value) -> Self {
        let world = Self::new();
        world.home.write(".gitconfig", super::IDENTITY);
        world
            .project
            .write("run.sh", RUNNER)
            .write(".gitignore", "results.xml\n")
            .write("src/rate", "19\n")
            .write("src/currency", "EUR\n")
            .write("tests/currency.sh", "grep -q EUR src/currency\n");
        world.adlc("init -a claude-code");
        let mut config = world.project.json(".adlc/config.json");
        (config["test"], config["results"]) = ("sh run.sh".into(), "results.xml".into());
        config["require"] = json!(["rails", "scope", "spec", "tests"]);
        for (key, value) in settings.as_object().unwrap() {
            config[key] = value.clone();
        }
        world.commit(world.project.write(".adlc/config.json", config.to_string()));
        world
    }

    /// Has the fix's test frozen and committed, and the fault still there.
    pub(super) fn frozen(self) -> Self {
        self.adlc("start 'New rate' --fix --scope src/rate");
        self.project.write("tests/rate.sh", RATE_TEST);
        self.adlc("freeze").prints(&["tests/rate.sh::all"]);
        self.commit(&self.project);
        self
    }

    pub(super) fn fixed(self) -> Self {
        self.commit(self.project.write("src/rate", "20\n"));
        self
    }

    /// What CI says of the branch, in a new clone on another machine.
    pub(super) fn in_ci(&self) -> Run {
        self.teammate("").run("check --ci --base origin/main")
    }

    /// How often the tests have run since the last call of this.
    pub(super) fn test_runs(&self) -> usize {
        let count = self.home.read("runs").len();
        self.home.write("runs", "");
        count
    }

    /// Adds a commit to main, and comes back.
    pub(super) fn move_main(&self, file: &str, text: &str) {
        self.git(&self.project, "switch -q main");
        self.commit(self.project.write(file, text));
        self.git(&self.project, "switch -q -");
    }
}
