<layout><sequence/></layout>
