use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// See `Turn` in ../driver.mjs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    pub parsers: Vec<String>,
    pub tools: Value,
    pub deltas: Vec<String>,
    pub whole: bool,
    pub prompt: String,
    pub in_reasoning: bool,
}

/// Parses one turn from start to end.
pub type Run = Box<dyn FnMut(&Turn, Deltas, &mut Sink) -> Result<()>>;

/// The deltas of a run. Only the checking run pays for watching the clock.
pub enum Deltas<'a, 'b> {
    All(std::slice::Iter<'a, String>),
    Capped(&'b mut dyn Iterator<Item = &'a String>),
}

impl<'a> Iterator for Deltas<'a, '_> {
    type Item = &'a String;

    #[inline]
    fn next(&mut self) -> Option<&'a String> {
        match self {
            Self::All(deltas) => deltas.next(),
            Self::Capped(deltas) => deltas.next(),
        }
    }
}

#[derive(Default, Serialize)]
pub struct Message {
    reasoning: String,
    content: String,
    calls: BTreeMap<usize, Call>,
}

#[derive(Default, Serialize)]
struct Call {
    name: String,
    arguments: String,
}

/// Takes a parser's output. A timed run only adds up its size.
#[derive(Default)]
pub struct Sink {
    pub size: usize,
    pub message: Option<Message>,
}

impl Sink {
    pub fn keeping() -> Self {
        Self { size: 0, message: Some(Message::default()) }
    }

    #[inline]
    pub fn text(&mut self, reasoning: &str, content: &str) {
        self.size += reasoning.len() + content.len();
        if let Some(message) = &mut self.message {
            message.reasoning += reasoning;
            message.content += content;
        }
    }

    #[inline]
    pub fn call(&mut self, index: usize, name: Option<&str>, arguments: &str) {
        self.size += arguments.len();
        if let Some(message) = &mut self.message {
            let call = message.calls.entry(index).or_default();
            call.name += name.unwrap_or_default();
            call.arguments += arguments;
        }
    }
}
