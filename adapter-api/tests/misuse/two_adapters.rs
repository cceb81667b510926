adlc_adapter_api::export_adapter!(First, Second);

fn main() {}
