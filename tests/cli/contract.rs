//! What holds for every adapter.

use crate::world::World;

#[test]
fn every_built_in_adapter_keeps_the_contract() {
    let world = World::new();
    let adapters = world.adlc("adapters list --json").json();
    // A binary that lost its registrations at link time would list none.
    assert_eq!(adapters.as_array().unwrap().len(), 35);
    for adapter in adapters.as_array().unwrap() {
        world.adlc(&format!("adapters check {}", adapter["id"])).says(&["ok"]);
    }
}

#[test]
fn the_host_names_no_agent() {
    let host = crate::world::Folder(concat!(env!("CARGO_MANIFEST_DIR"), "/host").into());
    let agents = World::new().adlc("agents --json").json();
    for (file, _) in host.snapshot().into_iter().filter(|(file, _)| file.ends_with(".rs")) {
        let code = host.read(&file);
        // `continue` is also a field in what a plugin's hook prints.
        for id in agents.as_array().unwrap().iter().map(|agent| &agent["id"]).filter(|id| *id != "continue") {
            assert!(!code.contains(&id.to_string()), "host/{file} names {id}");
        }
    }
}
