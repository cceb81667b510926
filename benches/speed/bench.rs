//! Runs shell lines in a scratch project, and prints how long they take.
//!
//! The contestants of a table take turns, so that a busy machine slows them all alike.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const ADLC: &str = env!("CARGO_BIN_EXE_adlc");

pub struct Bench {
    pub top: PathBuf,
    /// The folders of `node` and `skills`. `benches/run` sets them, and keeps them off the network.
    pub peers: Option<String>,
}

/// A name, what to do untimed before each run, and the shell line to time.
pub type Contestant<'a> = (&'a str, &'a str, &'a str);

pub const FLOOR: Contestant = ("A shell that runs `true`", "", "exec /usr/bin/true");

/// Empties the project. Deleting is left for the end, and writing back is done before each run:
/// either would charge one contestant for another's files.
pub const CLEAR: &str =
    "find . -mindepth 1 -maxdepth 1 -exec mv -t \"$(mktemp -d -p ../spent)\" {} +; sync";

impl Bench {
    pub fn shell(&self, line: &str) -> (Duration, f64) {
        let own = [
            Path::new(ADLC).parent().unwrap().display().to_string(),
            std::env::var("PATH").unwrap(),
        ];
        let path = [&own[..1], self.peers.as_slice(), &own[1..]]
            .concat()
            .join(":");
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", line])
            .current_dir(self.top.join("project"))
            .env_clear()
            .env("HOME", self.top.join("home"))
            .env("DO_NOT_TRACK", "1")
            .env("PATH", path);
        shell
            .stdin(fs::File::open(self.top.join("payload.json")).unwrap())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let start = Instant::now();
        let memory = peak_memory(shell.spawn().unwrap(), line);
        (start.elapsed(), memory)
    }

    /// Prints each contestant's median, and its ratio to the first's.
    pub fn table(&self, title: &str, rounds: usize, contestants: &[Contestant]) {
        let mut times = vec![Vec::new(); contestants.len()];
        for _ in 0..rounds {
            for ((_, prepare, line), times) in contestants.iter().zip(&mut times) {
                if !prepare.is_empty() {
                    self.shell(prepare);
                }
                times.push(self.shell(line));
            }
        }
        times
            .iter_mut()
            .for_each(|times| times.sort_by_key(|(time, _)| *time));
        println!("\n| {title} | Median of {rounds} | Ratio |\n|---|---|---|");
        for ((name, ..), own) in contestants.iter().zip(&times) {
            let [median, floor] = [own, &times[0]].map(|times| times[rounds / 2].0.as_secs_f64());
            // A child starts out as a copy of this process, whose size would hide a small one's.
            let memory = own
                .iter()
                .map(|(_, bytes)| bytes / 1e6)
                .reduce(f64::max)
                .filter(|_| median > 0.1);
            let memory = memory
                .map(|megabytes| format!(", {megabytes:.0} MB"))
                .unwrap_or_default();
            println!(
                "| {name} | {:.2} ms{memory} | {:.2} |",
                median * 1000.0,
                median / floor
            );
        }
    }

    pub fn with_peer<'a>(
        &self,
        own: &[Contestant<'a>],
        peer: Contestant<'a>,
    ) -> Vec<Contestant<'a>> {
        own.iter()
            .copied()
            .chain(self.peers.as_ref().map(|_| peer))
            .collect()
    }
}

/// Waits for `child`, which must succeed, and returns the most memory that it held, in bytes.
fn peak_memory(child: Child, line: &str) -> f64 {
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`, and nothing else waits for this child.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
        usage
    };
    assert_eq!(status, 0, "`{line}` failed");
    usage.ru_maxrss as f64 * 1024.0
}
