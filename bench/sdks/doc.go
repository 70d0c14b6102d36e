// Package sdks tests the drop-in, partialjson and the scripted model with the vendors' own
// clients, and with libraries built on them. It holds only tests.
//
// Those of the Python and Node clients skip until these have been run here:
//
//	python3 -m venv .venv && .venv/bin/pip install -r requirements.txt
//	npm ci
package sdks
