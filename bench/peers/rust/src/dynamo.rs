//! Dynamo's unified parsers (v2).

use crate::turn::{Run, Sink, Turn};
use anyhow::Result;
use dynamo_parsers_v2::{
    Tool, UnifiedParserEvent as Event, UnifiedParserInit, UnifiedParserOutput, UnifiedParserStartingState as Start,
    create_unified_parser_for_family,
};
use serde::Deserialize;

#[derive(Deserialize)]
struct ChatTool {
    function: Tool,
}

pub fn prepare(turn: &Turn) -> Result<Run> {
    let tools: Vec<ChatTool> = serde_json::from_value(turn.tools.clone())?;
    let tools: Vec<Tool> = tools.into_iter().map(|tool| tool.function).collect();
    Ok(Box::new(move |turn, deltas, sink| {
        let mut parser = create_unified_parser_for_family(&turn.parsers[0], &tools)?;
        let starting_state = if turn.in_reasoning { Start::Reasoning } else { Start::None };
        parser.initialize_request(UnifiedParserInit { starting_state, ..Default::default() })?;
        let mut output = UnifiedParserOutput::default();
        for delta in deltas {
            parser.parse_into(delta, &mut output)?;
            drain(&mut output, sink);
        }
        drain(&mut parser.finish_at_eos()?, sink);
        Ok(())
    }))
}

fn drain(output: &mut UnifiedParserOutput, sink: &mut Sink) {
    for event in output.events.drain(..) {
        match event {
            Event::Reasoning(text) => sink.text(&text, ""),
            Event::Text(text) => sink.text("", &text),
            Event::ToolCall(call) => sink.call(call.tool_index, call.name.as_deref(), &call.arguments),
            _ => {}
        }
    }
}
