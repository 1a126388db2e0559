"""clients.py SERVERS: runs a tool loop with each Python client on each server, and prints a line of JSON for each."""
import asyncio
import json
import sys
import uuid
from functools import partial

import agents
import anthropic
import litellm
import openai
import pydantic_ai
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

MODEL = "Qwen/Qwen3.8-27B"
KEY = "dummy"
SYSTEM = "You plan trips."
FUNCTION = {
    "name": "weather",
    "description": "The weather in a city.",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}


def weather(city: str) -> str:
    """The weather in a city."""
    return f"Sunny in {city}."


def user(content):
    return {"role": "user", "content": content}


def openai_client(url):
    return openai.AsyncOpenAI(base_url=f"{url}/v1", api_key=KEY, max_retries=0)


async def chat_loop(ask, question):
    messages = [{"role": "system", "content": SYSTEM}, user(question)]
    while True:
        message = (await ask(messages=messages, tools=[{"type": "function", "function": FUNCTION}])).choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message)
        for call in message.tool_calls:
            result = weather(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


async def openai_chat(url, question, stream):
    completions = openai_client(url).chat.completions

    async def ask(**body):
        if not stream:
            return await completions.create(model=MODEL, **body)
        async with completions.stream(model=MODEL, **body) as events:
            return await events.get_final_completion()

    return await chat_loop(ask, question)


async def openai_responses(chains, url, question, stream):
    responses = openai_client(url).responses
    body = {"model": MODEL, "instructions": SYSTEM, "tools": [{"type": "function", **FUNCTION}], "input": [user(question)]}
    while True:
        if stream:
            async with responses.stream(**body) as events:
                response = await events.get_final_response()
        else:
            response = await responses.create(**body)
        results = [
            {"type": "function_call_output", "call_id": item.call_id, "output": weather(**json.loads(item.arguments))}
            for item in response.output
            if item.type == "function_call"
        ]
        if not results:
            return response.output_text
        if chains:
            body.update(previous_response_id=response.id, input=results)
        else:
            body["input"] += response.output + results


async def anthropic_runner(url, question, stream):
    messages = anthropic.Anthropic(base_url=url, api_key=KEY, max_retries=0).beta.messages
    tools = [anthropic.beta_tool(weather)]
    runner = messages.tool_runner(
        model=MODEL, max_tokens=1000, system=SYSTEM, messages=[user(question)], tools=tools, stream=stream
    )
    return runner.until_done().content[-1].text


async def lang_chain(chat_model, url, question, stream):
    model = chat_model(url, model=MODEL, api_key=KEY, max_retries=0, streaming=stream)
    state = create_agent(model, [weather], system_prompt=SYSTEM).invoke({"messages": [user(question)]})
    return state["messages"][-1].text


def chat_openai(**settings):
    return lambda url, **common: ChatOpenAI(base_url=f"{url}/v1", **common, **settings)


async def openai_agents(model_class, url, question, stream, **settings):
    model = model_class(MODEL, openai_client(url))
    agent = agents.Agent(name="planner", instructions=SYSTEM, tools=[agents.function_tool(weather)], model=model)
    if not stream:
        return (await agents.Runner.run(agent, question, **settings)).final_output
    result = agents.Runner.run_streamed(agent, question, **settings)
    async for _ in result.stream_events():
        pass
    return result.final_output


async def pydantic(model_class, url, question, stream, **settings):
    if model_class is AnthropicModel:
        provider = AnthropicProvider(base_url=url, api_key=KEY)
    else:
        provider = OpenAIProvider(openai_client=openai_client(url))
    model = model_class(MODEL, provider=provider)
    agent = pydantic_ai.Agent(model, instructions=SYSTEM, tools=[weather], model_settings=settings)

    async def read(_, events):
        async for _ in events:
            pass

    return (await agent.run(question, event_stream_handler=read if stream else None)).output


async def lite_llm(provider, path, url, question, stream):
    async def ask(**body):
        reply = litellm.completion(model=f"{provider}/{MODEL}", api_base=url + path, api_key=KEY, stream=stream, **body)
        return litellm.stream_chunk_builder(list(reply)) if stream else reply

    return await chat_loop(ask, question)


CLIENTS = {
    "openai chat": openai_chat,
    "openai responses": partial(openai_responses, False),
    "openai previous_response_id": partial(openai_responses, True),
    "anthropic runner": anthropic_runner,
    "langchain chat": partial(lang_chain, chat_openai()),
    "langchain responses": partial(lang_chain, chat_openai(use_responses_api=True)),
    "langchain previous_response_id": partial(lang_chain, chat_openai(use_previous_response_id=True)),
    "langchain messages": partial(lang_chain, lambda url, **common: ChatAnthropic(base_url=url, **common)),
    "agents chat": partial(openai_agents, agents.OpenAIChatCompletionsModel),
    "agents responses": partial(openai_agents, agents.OpenAIResponsesModel),
    "agents previous_response_id": partial(openai_agents, agents.OpenAIResponsesModel, auto_previous_response_id=True),
    "pydantic-ai chat": partial(pydantic, OpenAIChatModel),
    "pydantic-ai responses": partial(pydantic, OpenAIResponsesModel),
    "pydantic-ai previous_response_id": partial(pydantic, OpenAIResponsesModel, openai_previous_response_id="auto"),
    "pydantic-ai messages": partial(pydantic, AnthropicModel),
    "pydantic-ai thread": partial(pydantic, AnthropicModel, anthropic_previous_message_id="auto"),
    "litellm openai": partial(lite_llm, "openai", "/v1"),
    "litellm hosted_vllm": partial(lite_llm, "hosted_vllm", "/v1"),
    "litellm responses": partial(lite_llm, "openai/responses", "/v1"),
    "litellm messages": partial(lite_llm, "anthropic", ""),
}


async def main(servers):
    for name, loop in CLIENTS.items():
        for server, url in servers.items():
            for stream in (False, True):
                run = {"client": f"py {name}", "server": server, "stream": stream, "trip": str(uuid.uuid4())}
                try:
                    run["answer"] = await loop(url, f"Plan trip {run['trip']}.", stream)
                except Exception as error:
                    run["error"] = repr(error)
                print(json.dumps(run), flush=True)


agents.set_tracing_disabled(True)
litellm.suppress_debug_info = True
# On Responses, it only pretends to stream from a model that it does not know.
litellm.register_model({f"openai/{MODEL}": {"litellm_provider": "openai", "supports_native_streaming": True}})
asyncio.run(main(json.loads(sys.argv[1])))
