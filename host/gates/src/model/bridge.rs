//! Asks through the plugin that started this process, which opens a child session for each question.
//!
//! A question is a line of standard output: the token from [`VARIABLE`], then JSON with `id`,
//! `prompt`, `mayRead`, `model` and `timeoutMs`. An answer is a line of standard input with `id`,
//! and `answer` or `error`.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use adlc_base::process::variable;
use adlc_base::{Error, Result, err};
use serde::Deserialize;
use serde_json::json;

use super::Question;
use crate::context::Host;

pub const VARIABLE: &str = "ADLC_BRIDGE";

#[derive(Deserialize)]
struct Reply {
    id: u64,
    answer: Option<String>,
    error: Option<String>,
}

type Askers = HashMap<u64, Sender<Reply>>;

pub struct Bridge {
    token: String,
    serial: AtomicU64,
    /// Who waits for each answer, until the plugin has gone.
    waiting: Arc<Mutex<Option<Askers>>>,
}

impl Bridge {
    pub fn open() -> Option<Self> {
        let bridge = Self {
            token: variable(VARIABLE)?,
            serial: AtomicU64::new(0),
            waiting: Arc::new(Mutex::new(Some(HashMap::new()))),
        };
        let waiting = Arc::clone(&bridge.waiting);
        std::thread::spawn(move || {
            let lines = std::io::stdin().lines().map_while(std::io::Result::ok);
            for reply in lines.filter_map(|line| serde_json::from_str::<Reply>(&line).ok()) {
                let asker = waiting
                    .lock()
                    .ok()
                    .and_then(|mut waiting| waiting.as_mut()?.remove(&reply.id));
                if let Some(asker) = asker {
                    _ = asker.send(reply);
                }
            }
            if let Ok(mut waiting) = waiting.lock() {
                *waiting = None;
            }
        });
        Some(bridge)
    }

    /// Asks one question. It gives `None` if no answer came in time.
    pub fn ask(
        &self,
        host: &dyn Host,
        question: &Question,
        timeout: Duration,
    ) -> Result<Option<String>> {
        let (id, (sender, receiver)) =
            (self.serial.fetch_add(1, Ordering::Relaxed), mpsc::channel());
        match self.waiting.lock().as_deref_mut() {
            Ok(Some(waiting)) => _ = waiting.insert(id, sender),
            _ => drop(sender),
        }
        let Question {
            text,
            tier,
            may_read,
        } = question;
        let request = json!({"id": id, "prompt": text, "mayRead": may_read, "model": tier.model(), "timeoutMs": timeout.as_millis()});
        host.send(&format!("{}{request}\n", self.token));
        match receiver.recv_timeout(timeout) {
            Ok(Reply {
                error: Some(error), ..
            }) => Err(err!("the child session failed: {error}")),
            Ok(Reply { answer, .. }) => Ok(Some(answer.unwrap_or_default())),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => {
                Err(Error::new("the agent that called this tool has gone"))
            }
        }
    }
}
