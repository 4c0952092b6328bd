module driver

go 1.24

require rolchat-webhooks v0.0.0

replace rolchat-webhooks => ../../../bindings-go
