/* Changes to the guest's clock that BusyBox cannot make: adjust step|tai|status NUMBER.
 * Its `date -s` reads the clock and then sets it, so the size of the step is not known. */
#include <stdlib.h>
#include <string.h>
#include <sys/timex.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        return EXIT_FAILURE;
    }
    int number = atoi(argv[2]);
    struct timex change = {.time.tv_sec = number, .constant = number, .status = number};
    if (strcmp(argv[1], "step") == 0) {
        change.modes = ADJ_SETOFFSET;
    } else if (strcmp(argv[1], "tai") == 0) {
        change.modes = ADJ_TAI;
    } else if (strcmp(argv[1], "status") == 0) {
        /* With its maximum error left at the limit, the kernel is unsynchronised again within a second. */
        change.modes = ADJ_STATUS | ADJ_MAXERROR;
    } else {
        return EXIT_FAILURE;
    }
    return adjtimex(&change) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
