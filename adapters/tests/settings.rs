//! For generated settings files and every adapter: a merge only inserts, merging twice changes
//! nothing, and teardown gives the user's bytes back.

use adlc_adapter_api::{Adapter, Description, HookEntry, MergeRequest, Scope};
use adlc_adapters::Builtin;
use fastrand::Rng;
use serde_json::Value;

const FILES_PER_CONFIG: u64 = 125;

/// Where a config keeps its entries.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// In a list for each event, at the top level.
    Bare,
    /// In a list for each event, under `hooks`.
    Wrapped,
    /// In the one list `hooks`.
    SingleList,
}

/// Writes settings in one user's habits. No container that a merge adds to is empty, since such a
/// one may go.
struct Writer<'a> {
    rng: Rng,
    events: Vec<&'a str>,
    newline: &'static str,
}

impl Writer<'_> {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].replace('\n', self.newline)
    }

    fn some_events(&mut self) -> Vec<String> {
        let mut events: Vec<String> = self
            .events
            .iter()
            .filter(|_| self.rng.u8(..3) == 0)
            .map(|event| event.to_string())
            .collect();
        events.push("Other".into());
        self.rng.shuffle(&mut events);
        events
    }

    fn list(&mut self, brackets: &str, items: Vec<String>, gaps: &[&str]) -> String {
        let mut text = brackets[..1].to_owned();
        let count = items.len();
        for (index, item) in items.into_iter().enumerate() {
            let comma = if index + 1 < count || self.rng.u8(..5) == 0 {
                ","
            } else {
                ""
            };
            let before_comma = if self.rng.u8(..6) == 0 {
                self.pick(gaps)
            } else {
                String::new()
            };
            text += &format!("{}{item}{before_comma}{comma}", self.pick(gaps));
        }
        text + &self.pick(gaps) + &brackets[1..]
    }

    fn json(&mut self, shape: Shape) -> String {
        const GAPS: [&str; 10] = [
            "",
            "",
            " ",
            "\n",
            "\n  ",
            "\n\t",
            "\n\n    ",
            " // a, \"b\" ]\n",
            "/* } , é */",
            " /* a\n b */ ",
        ];
        const VALUES: [&str; 7] = [
            "1.50",
            "-0e+3",
            r#""\u00e9 \/ // \"""#,
            "null",
            "[ ]",
            "{}",
            r#"{"a": [1, {"command": "x"}]}"#,
        ];
        const ENTRIES: [&str; 3] = [
            r#"{"command":"adlc status"}"#,
            r#"{ "matcher": "*", "hooks": [{"command": "mine"}] }"#,
            r#"{"hooks": []}"#,
        ];
        let mut members: Vec<String> = (0..self.rng.usize(1..4))
            .map(|index| format!("\"k{index}\": {}", self.pick(&VALUES)))
            .collect();
        members.extend(self.rng.bool().then(|| "\"version\":1".to_owned()));
        let has_hooks = self.rng.u8(..4) > 0;
        if has_hooks && shape == Shape::SingleList {
            let entries = (0..self.rng.usize(1..3))
                .map(|_| self.pick(&ENTRIES))
                .collect();
            members.push(format!("\"hooks\": {}", self.list("[]", entries, &GAPS)));
        } else if has_hooks {
            let mut events = Vec::new();
            for event in self.some_events() {
                let entries = (0..self.rng.usize(1..3))
                    .map(|_| self.pick(&ENTRIES))
                    .collect();
                events.push(format!(
                    "\"{event}\":{}{}",
                    self.pick(&GAPS),
                    self.list("[]", entries, &GAPS)
                ));
            }
            members.extend(if shape == Shape::Bare {
                events
            } else {
                vec![format!("\"hooks\": {}", self.list("{}", events, &GAPS))]
            });
        }
        self.rng.shuffle(&mut members);
        format!(
            "{}{}{}",
            self.pick(&["", "\u{feff}", "// top\n"]),
            self.list("{}", members, &GAPS),
            self.pick(&GAPS)
        )
    }

    fn toml(&mut self, shape: Shape) -> String {
        const GAPS: [&str; 5] = ["", " ", "\n  ", " # a, 'b' ]\n", "\n\n"];
        const GROUP: &str =
            "{ hooks = [{ type = 'command', command = \"mine # not a comment\" }] }";
        let mut text = self.pick(&["", "\u{feff}", "# top\n"])
            + &self.pick(&["n = 1_000\n", "s = '''\n[[hooks.Stop]]\n''' # text\n"]);
        let events = self.some_events();
        let mut inline: Vec<String> = events
            .iter()
            .map(|event| format!("{event} = {}", self.list("[]", vec![GROUP.into()], &GAPS)))
            .collect();
        text += &match self.rng.u8(..5) {
            0 => String::new(),
            1 | 2 if shape == Shape::SingleList => {
                let entries = vec!["{ command = 'mine' }".to_owned(); self.rng.usize(..3)];
                format!("hooks = {}\n", if entries.is_empty() { "[]".into() } else { self.list("[]", entries, &GAPS) })
            }
            _ if shape == Shape::SingleList => events
                .iter()
                .map(|event| format!("\n[[hooks]] # mine\nevent = '{event}'\ncommand = 'mine'\n"))
                .collect(),
            1 => {
                inline.extend(self.rng.bool().then(|| "state.trusted = true".to_owned()));
                format!("hooks = {}\n", self.list("{}", inline, &GAPS))
            }
            2 => format!("[hooks]\n{}\n", inline.join("\n")),
            3 => inline.iter().map(|line| format!("hooks.{line}\n")).collect(),
            _ => events
                .iter()
                .map(|event| format!("\n[[hooks.{event}]] # mine\n  [[hooks.{event}.hooks]]\n  command = 'mine'\n"))
                .collect(),
        }
        .replace("\r\n", "\n")
        .replace('\n', self.newline);
        text + &self.pick(&["", "\n\n", "[history]\nkeep = true", "# last"])
    }
}

fn parse(file: &str, text: &str) -> Value {
    let text = text.trim_start_matches('\u{feff}');
    let parsed = if file.ends_with("toml") {
        toml_edit::de::from_str(text).map_err(|error| error.to_string())
    } else {
        jsonc_parser::parse_to_serde_value(text, &Default::default())
            .map_err(|error| error.to_string())
    };
    parsed.unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn check(adapter: &dyn Adapter, description: &Description, scope: Scope, file: &str, seed: u64) {
    let events = &description.hooks.as_ref().unwrap().events;
    let mut rng = Rng::with_seed(seed);
    let natives = events
        .iter()
        .map(|support| support.native.as_str())
        .collect();
    let mut writer = Writer {
        rng: rng.fork(),
        events: natives,
        newline: ["\n", "\r\n"][rng.usize(..2)],
    };
    let mut merge = |text: &str, kept: Option<&MergeRequest>| {
        let mut request = MergeRequest::default();
        for (index, support) in events
            .iter()
            .enumerate()
            .filter(|(index, _)| *index == 0 || rng.bool())
        {
            let mut entry =
                HookEntry::new(support.event, vec!["hook".into(), format!("agent-{index}")]);
            entry.shell = format!("printf '\"\\'; exec adlc hook agent-{index}");
            request.entries.push(entry);
        }
        request = kept.cloned().unwrap_or(request);
        (request.scope, request.text) = (scope, text.to_owned());
        (
            adapter
                .merge_hooks(&request)
                .unwrap_or_else(|error| panic!("{error}\n{text}"))
                .text,
            request,
        )
    };
    let shape = match parse(file, &merge("", None).0)["hooks"] {
        Value::Null => Shape::Bare,
        Value::Array(_) => Shape::SingleList,
        _ => Shape::Wrapped,
    };
    let original = if file.ends_with("toml") {
        writer.toml(shape)
    } else {
        writer.json(shape)
    };
    let context = format!("{} {scope:?} seed {seed}\n{original}", description.id);

    let (merged, request) = merge(&original, None);
    let parsed = parse(file, &merged).to_string();
    assert!(
        request
            .entries
            .iter()
            .all(|entry| parsed.contains(&Value::from(entry.shell.as_str()).to_string())),
        "{context}"
    );
    let mut rest = merged.chars();
    assert!(
        original.chars().all(|kept| rest.any(|other| other == kept)),
        "{context}"
    );
    assert_eq!(merge(&merged, Some(&request)).0, merged, "{context}");

    let (changed, _) = merge(&merged, None);
    parse(file, &changed);
    for text in [merged, changed] {
        assert_eq!(
            adapter
                .teardown(&adlc_adapter_api::TeardownRequest::new(scope, &text))
                .unwrap()
                .text
                .as_ref(),
            Some(&original),
            "{context}\n{text}"
        );
    }
}

#[test]
fn merge_is_idempotent_and_teardown_undoes_it() {
    let mut configs = 0;
    for builtin in inventory::iter::<Builtin> {
        let adapter = builtin.build().unwrap();
        let description = adapter.describe();
        let Some(hooks) = description.hooks.as_ref().filter(|hooks| !hooks.generated) else {
            continue;
        };
        for (scope, file) in [
            (Scope::Project, hooks.file.project.as_ref()),
            (Scope::User, hooks.file.user.0.last()),
        ] {
            let Some(file) = file else { continue };
            configs += 1;
            (0..FILES_PER_CONFIG).for_each(|seed| {
                check(
                    &adapter,
                    &description,
                    scope,
                    file,
                    configs * FILES_PER_CONFIG + seed,
                )
            });
        }
    }
    assert!(configs >= 40);
}
