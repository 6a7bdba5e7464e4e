<layout extends="nacha"><record name="entry"><text name="id" case="upper"/><remove name="discretionary"/><insert after="name"><filler width="2"/></insert></record></layout>
