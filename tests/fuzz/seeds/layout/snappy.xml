<layout><sequence compression="block" codec="snappy"/></layout>
