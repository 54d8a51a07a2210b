<?xml version="1.0" encoding="UTF-8"?>
<!-- A lost message holds up its topic until the writer's next heartbeat, which by default is 3 s away. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="lossy" is_default_profile="true">
    <rtps>
      <propertiesPolicy><properties><property>
        <name>fastdds.ignore_local_endpoints</name><value>${CBA_IGNORE_OWN_TOPICS}</value>
      </property></properties></propertiesPolicy>
    </rtps>
  </participant>
  <data_writer profile_name="lossy" is_default_profile="true">
    <times>
      <heartbeatPeriod><sec>0</sec><nanosec>100000000</nanosec></heartbeatPeriod>
    </times>
  </data_writer>
</profiles>
