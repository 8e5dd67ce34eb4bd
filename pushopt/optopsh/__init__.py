"""Reading the files of OptoPsh, the Java program that pushopt ports.

parameters   its parameter files, as pushopt's settings
programs     the programs in its logs, pools and program files
optimisers   those programs as optimisers, with the settings that lie beside them
"""
