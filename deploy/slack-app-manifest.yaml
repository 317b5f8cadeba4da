# Paste this at https://api.slack.com/apps, under "Create New App", "From a manifest". See docs/slack.md.
display_information:
  name: Checksix
  description: Approve what AI agents are waiting to do, and halt them.
features:
  bot_user:
    display_name: Checksix
    always_online: false
  # A halt is reported here when the app cannot post where it was asked for.
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /checksix
      description: Halt agents, or link your account
      usage_hint: halt fleet REASON | halt tag TAG REASON | halt agent AGENT REASON | link CODE
      should_escape: false
oauth_config:
  scopes:
    # The app reads no messages.
    bot: [commands, "chat:write", "chat:write.public"]
settings:
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
