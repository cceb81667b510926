use adlc_adapter_api::{export_adapter, kit::Agent};

export_adapter!(Agent::new("first", "First"));
export_adapter!(Agent::new("second", "Second"));

fn main() {}
