//! Repaired frontmatter means what the original did, and any text survives a marker and a quoting.
#![no_main]

use adlc_adapter_api::quote;
use adlc_base::marker::{self, Marker, Owner};
use adlc_bundle::frontmatter;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let read = |yaml: &mut String| {
        frontmatter::parse(yaml, 1, &mut Vec::new()).map(|fields| fields.description)
    };
    let mut yaml = format!("{}\n", text.replace('\r', "\n"));
    if let Ok(description) = read(&mut yaml) {
        assert_eq!(read(&mut yaml).unwrap(), description);
    }
    assert_eq!(
        read(&mut format!("description: {}\n", quote::string(text)))
            .unwrap()
            .as_deref(),
        Some(text)
    );

    marker::owner(text);
    let marker = Marker {
        source: text.into(),
        skill: Some(text.into()),
        ..Marker::default()
    };
    let sealed = marker::seal(format!("<!-- {marker} -->\n{text}")).unwrap();
    assert_eq!(marker::owner(&sealed), Owner::Adlc(marker));
});
