from xgb_edu.server.shell import show_chapter

show_chapter("tuning")
