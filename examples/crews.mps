* Cover each of three flights by exactly one crew's tour. The cheapest cover costs 9.
NAME          CREWS
ROWS
 N  COST
 E  FLIGHT1
 E  FLIGHT2
 E  FLIGHT3
COLUMNS
    TOUR1     COST      4   FLIGHT1   1
    TOUR2     COST      6   FLIGHT1   1
    TOUR2     FLIGHT2   1
    TOUR3     COST      7   FLIGHT2   1
    TOUR3     FLIGHT3   1
    TOUR4     COST      3   FLIGHT3   1
    TOUR5     COST      5   FLIGHT2   1
RHS
    RHS       FLIGHT1   1   FLIGHT2   1
    RHS       FLIGHT3   1
BOUNDS
 BV BOUND     TOUR1
 BV BOUND     TOUR2
 BV BOUND     TOUR3
 BV BOUND     TOUR4
 BV BOUND     TOUR5
ENDATA
