//! A web server on loopback, and the archives that it serves.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use sha2::{Digest, Sha256};

pub struct Site {
    pub url: String,
    /// By path, the whole response.
    responses: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Site {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            responses: Arc::default(),
            requests: Arc::default(),
        };
        let (responses, requests) = (site.responses.clone(), site.requests.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap().to_owned();
                let response = responses.lock().unwrap().get(&path).cloned();
                requests.lock().unwrap().push(path);
                _ = stream.write_all(&response.unwrap_or(head_of("404 Not Found", 0)));
            }
        });
        site
    }

    /// Returns the URL.
    pub fn serve(&self, path: &str, body: impl AsRef<[u8]>) -> String {
        self.serve_as_if(path, body.as_ref(), body.as_ref().len())
    }

    /// Promises `length` bytes, whatever it then sends.
    pub fn serve_as_if(&self, path: &str, body: &[u8], length: usize) -> String {
        self.respond(path, [&head_of("200 OK", length), body].concat())
    }

    pub fn redirect(&self, path: &str, to: &str) -> String {
        self.respond(path, head_of(&format!("302 Found\r\nlocation: {to}"), 0))
    }

    pub fn ask_who(&self, path: &str) -> String {
        self.respond(
            path,
            head_of("401 Unauthorized\r\nwww-authenticate: Basic", 0),
        )
    }

    fn respond(&self, path: &str, response: Vec<u8>) -> String {
        self.responses.lock().unwrap().insert(path.into(), response);
        format!("{}{path}", self.url)
    }

    /// The paths that were asked for since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

fn head_of(status: &str, length: usize) -> Vec<u8> {
    format!("HTTP/1.1 {status}\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n").into()
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    let digest = Sha256::digest(bytes);
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Paths with their texts. One that opens with `-> ` is a link's target, and one with `#!` a program.
pub type Entries<'a> = &'a [(&'a str, &'a str)];

fn mode_of(text: &str) -> u32 {
    if text.starts_with("#!") { 0o755 } else { 0o644 }
}

pub fn tar(entries: Entries) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, mut text) in entries.iter().copied() {
        let mut header = tar::Header::new_ustar();
        // The crate's own setter refuses a path that leads out.
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_entry_type(tar::EntryType::Regular);
        if let Some(target) = text.strip_prefix("-> ") {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name(target).unwrap();
            text = "";
        }
        header.set_mode(mode_of(text));
        header.set_size(text.len() as u64);
        header.set_cksum();
        archive.append(&header, text.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn tar_gz(entries: Entries) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&tar(entries)).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(entries: Entries) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in entries {
        let options = zip::write::SimpleFileOptions::default().unix_permissions(mode_of(text));
        if let Some(target) = text.strip_prefix("-> ") {
            archive.add_symlink(path, target, options).unwrap();
        } else {
            archive.start_file(path, options).unwrap();
            archive.write_all(text.as_bytes()).unwrap();
        }
    }
    archive.finish().unwrap().into_inner()
}
