/* What samples.cl shares with the host. */
#ifndef CN_FILTER_SAMPLES_H
#define CN_FILTER_SAMPLES_H

#define CN_OPERATOR_CHOICES "add|subtract|multiply|divide|difference|minimum|maximum"
enum { CN_ADD, CN_SUBTRACT, CN_MULTIPLY, CN_DIVIDE, CN_DIFFERENCE, CN_MINIMUM, CN_MAXIMUM };

#endif
