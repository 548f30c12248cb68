from xgb_edu.server.data.page import show_page

show_page()
