//! Whatever settings the splicer accepts, it only inserts, and takes out exactly what it put in.
#![no_main]

use adlc_adapter_api::kit::{Config, Editor};
use adlc_adapter_api::{Event, HookEntry, MergeRequest, Scope, TeardownRequest};

libfuzzer_sys::fuzz_target!(|original: &str| {
    let events = [Event::Stop.named("Stop")];
    let mut entry = HookEntry::new(Event::Stop, vec!["hook".into()]);
    entry.shell = "exec adlc hook".into();
    for config in [
        Config::json(),
        Config::json().flat().version(1),
        Config::toml(),
    ] {
        let merge = |text: &str| {
            let mut request = MergeRequest::default();
            (request.text, request.entries) = (text.to_owned(), vec![entry.clone()]);
            config.merge(&request, &events).map(|merged| merged.text)
        };
        let Ok(merged) = merge(original) else {
            continue;
        };
        assert_eq!(merge(&merged).unwrap(), merged);
        let undone = config
            .teardown(&TeardownRequest::new(Scope::Project, &merged))
            .unwrap()
            .text;
        if original.contains("adlc") {
            continue;
        }
        assert!(is_within(original, &merged), "{merged:?}");
        // A container that was already empty may go.
        let may_shrink = original.contains("hooks")
            || original
                .replace(['\r', '\n', '\u{feff}'], "")
                .starts_with("{}");
        match undone {
            Some(undone) if may_shrink => assert!(is_within(&undone, original), "{undone:?}"),
            Some(undone) => assert_eq!(undone, original),
            None => {}
        }
    }
});

fn is_within(part: &str, whole: &str) -> bool {
    let mut rest = whole.chars();
    part.chars().all(|kept| rest.any(|other| other == kept))
}
