struct Zeta;

impl adlc_adapter_api::Adapter for Zeta {}

fn main() {}
