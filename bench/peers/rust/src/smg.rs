//! The pair that SMG's gateway runs: a reasoning parser that feeds a tool parser.

use crate::turn::{Deltas, Run, Sink, Turn};
use anyhow::{Context, Result};
use futures::FutureExt;
use openai_protocol::common::Tool;
use reasoning_parser::{ParserResult, ReasoningParser};
use tool_parser::{ToolParser, types::ToolCallItem};

struct Pair<'a> {
    calls: &'a mut dyn ToolParser,
    reasoning: Box<dyn ReasoningParser>,
    tools: &'a [Tool],
}

/// As the crates advise, a stream gets a tool parser of its own, and whole responses share one.
pub fn prepare(turn: &Turn) -> Result<Run> {
    let (tool_parsers, reasoning_parsers) = (tool_parser::ParserFactory::new(), reasoning_parser::ParserFactory::new());
    let create = move |turn: &Turn| tool_parsers.registry().create_parser(&turn.parsers[0]).context("no such parser");
    let mut shared = create(turn)?;
    let tools: Vec<Tool> = serde_json::from_value(turn.tools.clone())?;
    Ok(Box::new(move |turn, deltas, sink| {
        let mut reasoning = reasoning_parsers.registry().create_parser(&turn.parsers[1]).context("no such parser")?;
        if turn.in_reasoning {
            reasoning.mark_reasoning_started();
            reasoning.mark_think_start_stripped();
        }
        if turn.whole {
            Pair { calls: &mut *shared, reasoning, tools: &tools }.whole(&turn.deltas[0], sink)
        } else {
            Pair { calls: &mut *create(turn)?, reasoning, tools: &tools }.stream(deltas, sink)
        }
    }))
}

impl Pair<'_> {
    fn whole(&mut self, text: &str, sink: &mut Sink) -> Result<()> {
        let split = self.reasoning.detect_and_parse_reasoning(text)?;
        let (content, calls) = ready(self.calls.parse_complete_with_tools(&split.normal_text, self.tools))??;
        sink.text(&split.reasoning_text, &content);
        for (index, call) in calls.iter().enumerate() {
            sink.call(index, Some(&call.function.name), &call.function.arguments);
        }
        Ok(())
    }

    fn stream(&mut self, deltas: Deltas, sink: &mut Sink) -> Result<()> {
        for delta in deltas {
            let split = self.reasoning.parse_reasoning_streaming_incremental(delta)?;
            self.forward(split, sink)?;
        }
        let rest = self.reasoning.flush()?;
        self.forward(rest, sink)?;
        sink.text("", &self.calls.take_unstreamed_normal_text());
        send(self.calls.get_unstreamed_tool_args().unwrap_or_default(), sink);
        Ok(())
    }

    fn forward(&mut self, split: ParserResult, sink: &mut Sink) -> Result<()> {
        sink.text(&split.reasoning_text, "");
        if !split.normal_text.is_empty() {
            let parsed = ready(self.calls.parse_incremental(&split.normal_text, self.tools))??;
            sink.text("", &parsed.normal_text);
            send(parsed.calls, sink);
        }
        Ok(())
    }
}

fn send(calls: Vec<ToolCallItem>, sink: &mut Sink) {
    for call in calls {
        sink.call(call.tool_index, call.name.as_deref(), &call.parameters);
    }
}

/// The tool parsers are async but never wait, so they are spared an executor's cost.
fn ready<T>(future: impl Future<Output = T>) -> Result<T> {
    future.now_or_never().context("the parser waited")
}
