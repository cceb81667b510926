// Structs gain fields within 1.x, so a literal that compiled today would break tomorrow.
fn main() {
    let _ = adlc_adapter_api::File { name: String::new(), text: String::new() };
}
