# Every setting of chatgpt-web2api, at its default. Copy this to ~/.chatgpt-web2api/config.yaml and keep the
# lines that you change. docs/configuration.md has the variables and flags. null leaves a default in place.

# Listeners
host: 127.0.0.1 # any address other than loopback needs api_keys
port: 8080 # REST; 0 is any free port
mcp_port: 8090 # MCP; 0 is any free port
api_keys: [] # if you set any, callers must send "Authorization: Bearer KEY"
allow_unauth_remote: false # serve other machines with no key
allowed_hosts: [] # other host names that callers use for this machine, such as [desk.lan]
allowed_origins: [] # web pages and apps that may call, such as ["http://localhost:3000", "app://obsidian.md"]

# Browser
cdp_port: null # its debugging port: 9222, or another if that one is taken
chrome_path: null # Chrome, Chromium or Edge, whichever is found
user_data_dir: null # chrome-profile in the state folder; it holds the sign-in
headless: false # the site is reported to block headless browsers
launch_chrome: true # false only attaches to a running browser
chrome_args: [] # extra flags for the browser, when the daemon launches it
site_url: https://chatgpt.com
max_tabs: 6 # idle conversation tabs are closed above this
page_timeout_seconds: 60 # for a page to load and be ready

# Turns
default_model: auto # auto leaves the site's picker alone
default_effort: null # instant, low, medium, high, xhigh or pro
model_aliases: null # such as ["gpt-4.1=auto"]
model_fallbacks: null # tried in order when the model asked for is not available
rotate: false # archive a full or long conversation, and continue in a new one
rotate_after_turns: 0 # 0 means 40; any other number also turns rotate on
default_project_id: null # where new conversations go
send_gate: enforce # enforce blocks a send that differs from your request; warn lets it through
stall_seconds: 90 # if an answer is silent this long, the daemon asks the site about it
heartbeat_seconds: 10 # how often a waiting caller gets a keep-alive message
local_housekeeping: true # answer clients' title, tag and follow-up requests without a send
repair_output: true # one more send when a tool call or JSON answer is malformed
max_queue: 256 # turns that may wait

# Pacing, for the whole account. Fractions and 0 are allowed.
request_pace_send_seconds: 30
request_pace_read_seconds: 8
request_pace_cooldown_seconds: 300 # the pause after a rate limit
read_limit_scope: account # reads: a rate limit on a read pauses only reads
send_budget_hour: 0 # 0 is no budget
send_budget_day: 0
batch_sends_per_hour: 30 # for batch items only; 0 is no budget
sync_interval_minutes: 0 # how often to sync the mirror, if you have one; 0 is never

# What callers may do. You can set W2A_ENABLE_WRITE=1 and W2A_ENABLE_DESTRUCTIVE=1 only as environment variables.
read_only: false # no sending and no changes
require_confirm: false # a client's first send to a conversation must be confirmed
file_roots: null # folders for uploads and exports: your home and temporary folders; [] is none

# Web agents: see docs/agents.md
enable_agents: false
max_agents: 3 # active at once

# The inbox: see docs/agents.md
enable_inbox: false # serve its three tools on a listener of their own
inbox_port: 8788 # always on loopback; 0 is any free port
inbox_key: null # the listener's own key
inbox_allowed_hosts: [] # the tunnel's public name
inbox_source: null # names a tool: garden gives wait_for_garden_event
inbox_wait_seconds: 50 # the longest that one call waits; at most 90
inbox_retention_days: 30 # how long an acknowledged event's id is remembered; 0 is for ever
inbox_wake_conversation_id: null # new events are sent to this conversation
inbox_wake_batch_seconds: 10 # how long to collect events before sending them

# State and logs
state_dir: ~/.chatgpt-web2api
turn_retention_days: 30 # 0 keeps turns for ever
log_level: INFO # DEBUG, INFO, WARNING or ERROR
log_file: null
