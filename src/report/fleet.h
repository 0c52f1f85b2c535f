/* report/fleet.h: one node beside its peers. As data it has the shape of any other verdict. */
#ifndef BDB_REPORT_FLEET_H
#define BDB_REPORT_FLEET_H
#include "report/report.h"

/* For people, the checks that are within the fleet's range are only counted, unless `all` is set.
 */
void bdb_report_fleet(bdb_page *page, const bdb_verdict *verdict, bool all);

#endif
