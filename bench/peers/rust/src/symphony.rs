//! SMG's newer parser: one table-driven engine for reasoning and calls.

use crate::turn::{Run, Turn};
use ::symphony::{Declared, Engine, EngineFinish, Event, Events, Input, Parser, formats::Table};
use anyhow::{Context, Result};
use openai_protocol::common::Tool;

pub fn prepare(turn: &Turn) -> Result<Run> {
    let format = Table::named(&turn.parsers[0]).context("no such table")?.format();
    let tools: Vec<Tool> = serde_json::from_value(turn.tools.clone())?;
    Ok(Box::new(move |turn, deltas, sink| {
        let mut engine = Engine::new(format.clone(), Declared::of(&tools));
        let mut feed = |input: Input| -> Result<()> {
            let mut events = Events::new();
            engine.feed(input, &mut events)?;
            for event in events.as_slice() {
                match event {
                    Event::Reasoning(piece) => sink.text(&piece.text, ""),
                    Event::Content(piece) => sink.text("", &piece.text),
                    Event::ToolCallStart { index, name, .. } => sink.call(*index as usize, Some(name), ""),
                    Event::ToolCallArguments { index, json, .. } => sink.call(*index as usize, None, json),
                    // Its chat adapter sends what it could not parse as content.
                    Event::Malformed { text, .. } => sink.text("", &text.text),
                    _ => {}
                }
            }
            Ok(())
        };
        feed(Input::Prompt { token_ids: &[], text: &turn.prompt })?;
        for text in deltas {
            feed(Input::Delta { token_ids: &[], text, spans: &[] })?;
        }
        feed(Input::End { finish: EngineFinish::Stop })
    }))
}
