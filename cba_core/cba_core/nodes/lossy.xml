<?xml version="1.0" encoding="UTF-8"?>
<!-- A lost message holds up its topic until the writer's next heartbeat, which by default is 3 s away. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <data_writer profile_name="lossy" is_default_profile="true">
    <times>
      <heartbeatPeriod><sec>0</sec><nanosec>100000000</nanosec></heartbeatPeriod>
    </times>
  </data_writer>
</profiles>
