struct Zeta;

adlc_adapter_api::export_adapter!(Zeta);

fn main() {}
