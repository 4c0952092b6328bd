module rolchat-webhooks

go 1.24
