from xgb_edu.ui.shell import show_chapter

show_chapter("lecture")
