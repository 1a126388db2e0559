//! Serves the protocol of ../driver.mjs for the Rust peer that the first argument names.

mod dynamo;
mod smg;
mod symphony;
mod turn;

use anyhow::{Context, Result, bail};
use cpu_time::ProcessTime;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{hint::black_box, panic, time::Duration};
use turn::{Run, Sink, Turn};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    turn: Option<Turn>,
    cap_ns: Option<f64>,
    runs: Option<u32>,
}

fn main() -> Result<()> {
    let prepare = match std::env::args().nth(1).as_deref() {
        Some("dynamo") => dynamo::prepare,
        Some("smg") => smg::prepare,
        Some("symphony") => symphony::prepare,
        _ => bail!("name a peer: dynamo, smg or symphony"),
    };
    println!("{}", json!({ "ready": true }));
    let mut loaded: Option<(Run, Turn)> = None;
    for line in std::io::stdin().lines() {
        let request: Request = serde_json::from_str(&line?)?;
        let answer = panic::catch_unwind(panic::AssertUnwindSafe(|| {
            if let Some(turn) = request.turn {
                loaded = Some((prepare(&turn)?, turn));
            }
            let (run, turn) = loaded.as_mut().context("no turn is loaded")?;
            match request.cap_ns {
                Some(cap) => check(run, turn, Duration::from_nanos(cap as u64)),
                None => time(run, turn, request.runs.unwrap_or(1)),
            }
        }));
        let answer = answer.unwrap_or_else(|_| bail!("the parser panicked"));
        println!("{}", answer.unwrap_or_else(|error| json!({ "error": error.to_string() })));
    }
    Ok(())
}

fn check(run: &mut Run, turn: &Turn, cap: Duration) -> Result<Value> {
    let mut sink = Sink::keeping();
    let start = ProcessTime::now();
    let mut over_cap = false;
    let mut deltas = turn.deltas.iter().enumerate().map_while(|(index, delta)| {
        over_cap |= index % 256 == 255 && start.elapsed() > cap;
        (!over_cap).then_some(delta)
    });
    let outcome = run(turn, turn::Deltas::Capped(&mut deltas), &mut sink);
    if over_cap {
        return Ok(json!({ "overCap": true }));
    }
    outcome?;
    Ok(json!({ "ns": start.elapsed().as_nanos(), "size": sink.size, "message": sink.message }))
}

fn time(run: &mut Run, turn: &Turn, runs: u32) -> Result<Value> {
    let mut sink = Sink::default();
    let start = ProcessTime::now();
    for _ in 0..runs {
        sink.size = 0;
        run(turn, turn::Deltas::All(turn.deltas.iter()), black_box(&mut sink))?;
    }
    Ok(json!({ "ns": (start.elapsed() / runs).as_nanos(), "size": sink.size }))
}
