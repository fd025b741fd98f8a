"""What all work needs: seeds, effort, devices, workers, replay, and files written whole."""

from priorcheck.empirical.runtime.arguments import number_array as number_array
from priorcheck.empirical.runtime.arguments import real_array as real_array
from priorcheck.empirical.runtime.devices import Device as Device
from priorcheck.empirical.runtime.effort import Effort as Effort
from priorcheck.empirical.runtime.effort import by_effort as by_effort
from priorcheck.empirical.runtime.effort import one_thread as one_thread
from priorcheck.empirical.runtime.effort import stream as stream
from priorcheck.empirical.runtime.jobs import Job as Job
from priorcheck.theory.domains import Array as Array
from priorcheck.theory.domains import positive as positive
from priorcheck.theory.domains import whole as whole
from priorcheck.theory.domains import within as within
