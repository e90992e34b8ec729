\ Load a van. Up to three crates and two drums are to hand. The best load is worth 64.
Maximize
 worth: 12 crates + 17 drums + 23 piano + 6 ladder
Subject To
 mass: 30 crates + 45 drums + 70 piano + 10 ladder <= 160
 space: 2 crates + 2 drums + 5 piano + 3 ladder <= 11
 unloading: piano - ladder <= 0
Bounds
 crates <= 3
 drums <= 2
General
 crates drums
Binary
 piano ladder
End
