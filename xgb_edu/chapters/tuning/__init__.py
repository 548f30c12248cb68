"""What is this model doing wrong, and what would help?"""
