"""Bull, bear and judge: three agents that read one pack, and the guards that code puts on their verdict."""
