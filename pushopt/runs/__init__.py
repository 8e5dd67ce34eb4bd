"""What the searches share.

trial       the instances that programs are compared on
workers     threads, for compiled work
processes   other processes, here or on a cluster
progress    what is shown meanwhile
saving      how often work in progress is saved
search      what a search must offer to be run, stopped and resumed
folder      a run on disk
programs    what every search for optimisers does in the same way
batch       independent runs in one folder
launch      from a user's settings to a finished run or batch
study       a batch for every function at every swarm size
"""
