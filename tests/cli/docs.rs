//! The reference pages are generated from the binary. `UPDATE_DOCS=1` rewrites them.

use serde_json::Value;

use crate::world::{Folder, World};

fn assert_current(page: &str, text: &str) {
    let docs = Folder(concat!(env!("CARGO_MANIFEST_DIR"), "/docs").into());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        docs.write(page, text);
    }
    assert_eq!(docs.read(page), text, "run the tests with UPDATE_DOCS=1");
}

fn reference(world: &World, command: &str) -> String {
    let help = world.adlc(&format!("{command} -h")).stdout;
    let headings = ["Commands:", "Install:", "Lifecycle:", "Gates:", "Other:"];
    let groups = help.split("\n\n").filter(|group| headings.iter().any(|heading| group.starts_with(heading)));
    let listed = groups.flat_map(|group| group.lines().skip(1));
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let below: String =
        names.filter(|name| *name != "help").map(|name| reference(world, &format!("{command} {name}"))).collect();
    format!("\n## adlc{command}\n\n```text\n{help}```\n{below}")
}

#[test]
fn the_command_reference_is_current() {
    assert_current("cli.md", &format!("# Command line\n\nGenerated from `adlc -h`.\n{}", reference(&World::new(), "")));
}

#[test]
fn the_agent_table_is_current() {
    let code = |value: &Value| value.as_str().map_or("-".into(), |text| format!("`{text}`"));
    let words = |value: &Value| {
        value.as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(", ")
    };
    let agents = World::new().adlc("agents --json").json();
    let mut page = String::from(
        "# Agents\n\nGenerated from `adlc agents --json`. \"Verified live\" means that the live suite runs that release of the \
         agent.\nAll else is taken from the agent's docs or source, and has not been run.\n\n\
         | Agent | Aliases | Skills | Commands | Hooks | Events | Checked |\n|---|---|---|---|---|---|---|\n",
    );
    let mut global = String::from(
        "\n## With `-g`\n\nAn agent's own variables move these.\n\n| Agent | Skills | Commands | Hooks |\n|---|---|---|---|\n",
    );
    for agent in agents.as_array().unwrap() {
        let places = |scope: &str| ["skills", "commands", "hooks"].map(|kind| code(&agent[kind][scope])).join(" | ");
        let events =
            if agent["events"].as_array().unwrap().len() == 6 { "all".into() } else { words(&agent["events"]) };
        let checked = agent["verified_release"]
            .as_str()
            .map_or("from docs".into(), |release| format!("verified live, {release}"));
        page += &format!(
            "| {} | {} | {} | {events} | {checked} |\n",
            code(&agent["id"]),
            words(&agent["aliases"]),
            places("project")
        );
        global += &format!("| {} | {} |\n", code(&agent["id"]), places("user"));
    }
    assert_current("agents.md", &(page + &global));
}

#[test]
fn each_guarantee_names_a_test_that_exists() {
    let root = crate::world::Folder(env!("CARGO_MANIFEST_DIR").into());
    let page = root.read("docs/guarantees.md");
    let rows = page.lines().filter(|line| line.starts_with('|'));
    let tests: Vec<_> = rows.flat_map(|row| row.split('`')).filter_map(|code| code.split_once("::")).collect();
    assert!(tests.len() > 20);
    for (module, name) in tests {
        assert!(root.read(&format!("tests/cli/{module}.rs")).contains(&format!("fn {name}()")), "{module}::{name}");
    }
}
